"""Tables as people save them: CSV, xlsx, Parquet and ARFF files, and DataFrames."""
