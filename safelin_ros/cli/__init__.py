"""The `safelin` command."""
