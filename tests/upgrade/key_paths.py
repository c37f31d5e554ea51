"""A key path, such as `.results[].diff`, names one key of a JSON value or of its schema."""


def paths_in_value(value, path=""):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"
            yield from paths_in_value(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from paths_in_value(inner, f"{path}[]")


def paths_in_schema(schema, document, path="", followed=()):
    """References are resolved within the document, so the names of classes do not matter."""
    if not isinstance(schema, dict):
        return
    if (reference := schema.get("$ref")) and reference not in followed:
        target = _resolved(reference, document)
        yield from paths_in_schema(target, document, path, (*followed, reference))
    if not path.endswith(").kind"):
        yield from (f"{path} = {value}" for value in schema.get("enum", ()))
    properties = schema.get("properties", {})
    keys = [
        (f"{path}{kind}.{key}", inner)
        for kind in _kinds(properties)
        for key, inner in properties.items()
    ]
    yield from (key_path for key_path, _ in keys)
    inner_schemas = [
        *keys,
        *((path, inner) for word in ("anyOf", "oneOf", "allOf") for inner in schema.get(word, ())),
        (f"{path}[]", schema.get("items")),
        (f"{path}.*", schema.get("additionalProperties")),
    ]
    for inner_path, inner in inner_schemas:
        yield from paths_in_schema(inner, document, inner_path, followed)


def _kinds(properties):
    """Several kinds of report share a key, and each has to keep it. So a path names the kind."""
    if not {"schemaVersion", "kind"} <= properties.keys():
        return [""]
    kind = properties["kind"]
    return [f"({name})" for name in kind.get("enum") or [kind["const"]]]


def _resolved(reference, document):
    for key in reference.split("/")[1:]:
        document = document[key]
    return document
