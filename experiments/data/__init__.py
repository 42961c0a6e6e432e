"""From files, tables and arrays to a `RawData`: raw rows with their classes."""
