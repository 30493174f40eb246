"""Reading CSV files and bags, and cutting them into steps of `dt`."""
