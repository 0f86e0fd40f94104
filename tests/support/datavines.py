"""Datavines jobs, as its users write them."""


def connector(place, table="t", **more):
    """For a scratch database, a login to one, or one table of a scratch folder."""
    if place.kind == "csv":
        parameters = {"path": str(place.path / table / "part-0.csv"), "table_name": table}
        return {"type": "file", "parameters": parameters | more}
    login = getattr(place, "database", place)
    parameters = {"host": login.host, "port": str(login.port), "database": login.name}
    return {"type": login.kind, "parameters": parameters | {"user": login.user, "password": login.password} | more}


def metric(kind, passes="count gte 0", expected=None, table="t", **parameters):
    """`passes` is a formula, an operator and a threshold. `expected` is a type, or a fixed value."""
    item = {"metricType": kind, "metricParameter": {"table": table, **parameters}}
    item |= dict(zip(("resultFormula", "operator", "threshold"), passes.split(), strict=False))
    if isinstance(expected, int):
        return item | {"expectedType": "fix_value", "expectedParameter": {"expected_value": str(expected)}}
    return item | ({"expectedType": expected} if expected else {})


def job(source, *metrics, target=None, **settings):
    parameter = {"connectorParameter": source, "metricParameterList": list(metrics)}
    return {"name": "nightly", "parameter": parameter | ({"connectorParameter2": target} if target else {}), **settings}
