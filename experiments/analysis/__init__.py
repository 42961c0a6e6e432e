"""Numbers in, numbers and sentences out. Nothing here trains or draws. docs/methods.md has the methods."""
