"""Checks the frames of a Python caller: pandas, Polars, Arrow and Spark. None of these is imported for it."""
