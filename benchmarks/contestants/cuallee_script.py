"""What cuallee's own Python runs. It prints the rows, and then each rule's violations."""

import json
import sys

import duckdb
from cuallee import Check

file, largest, mean = sys.argv[1:]
check = Check(table_name=file)
check.satisfies("channel_id", "coalesce(channel_id, '') <> ''")
check.is_complete("email")
check.is_complete("user_id")
check.has_pattern("email", "^[a-z0-9]+@[a-z]+[.]com$")
check.is_contained_in("status", ("new", "paid", "shipped", "done"))
check.satisfies("note", "length(note) = 32")
check.is_between("amount", (0, 1000))
check.has_max("amount", largest)
check.has_mean("amount", f"{mean}::DOUBLE")
check.is_unique("id")
check.is_unique("email")
result = check.validate(duckdb.connect())
print(json.dumps([int(result["rows"][0]), *map(int, result["violations"])]))
