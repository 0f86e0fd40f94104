"""The rules of suites. Each module lists its own in RULES.

They flag bad rows only, and leave NULL to `not_null` and `not_empty`.
"""
