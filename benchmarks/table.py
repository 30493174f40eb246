"""Printing results as Markdown."""


def print_table(title, header, rows):
    """Prints each row as it arrives, so that a long benchmark shows its progress."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
