"""Data loading: from files, DataFrames and arrays to a `RawData` of unscaled features and labels.

Start reading at `loading.py`.
"""
