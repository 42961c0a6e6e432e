"""From files, tables and arrays to a `Source`: raw rows with their classes."""
