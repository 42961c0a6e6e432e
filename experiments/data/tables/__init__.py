"""Reading of tables as people save them: CSV, xlsx, Parquet and ARFF files, and DataFrames.

`reader.read_sheet` turns a file into named columns. `to_examples.read_table` turns those into features and labels.
"""
