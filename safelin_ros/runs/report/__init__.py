"""The page, the plots and the JUnit file of a run."""
