"""Asks what rows a connector gives."""

from tests.support.griffin import definition


def connector(type_, config, **keys):
    return {"type": type_, "config": config, **keys}


def showing(source, sql="SELECT * FROM src", out="metric"):
    """`source` is a connector or a list of them."""
    step = {"dsl.type": "spark-sql", "rule": sql, "out": [{"type": out, "name": "rows", "flatten": "array"}]}
    sources = [{"name": "src", "connectors": source if isinstance(source, list) else [source]}]
    return definition({}, rules=[step]) | {"data.sources": sources}


def read(griffin, source, sql="SELECT * FROM src"):
    """The rows without `__tmst`, in the order of their first column, and the warnings."""
    findings = griffin.run(showing(source, sql)).findings
    rows = [
        {name: value for name, value in row.items() if name != "__tmst"} for row in findings.metrics[0].values["rows"]
    ]
    return sorted(rows, key=lambda row: str(next(iter(row.values())))), list(findings.warnings)


def values(griffin, source, sql="SELECT * FROM src"):
    return [tuple(row.values()) for row in read(griffin, source, sql)[0]]
