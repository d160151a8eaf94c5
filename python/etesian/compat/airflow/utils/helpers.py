from etesian.authoring.edges import chain, cross_downstream
from etesian.authoring.node import validate_key
from etesian.utils.helpers import (
    as_flattened_list,
    as_tuple,
    at_most_one,
    chunks,
    convert_camel_to_snake,
    exactly_one,
    is_container,
    merge_dicts,
    parse_template_string,
    partition,
    prune_dict,
    reduce_in_chunks,
    render_template_as_native,
    render_template_to_string,
)

__all__ = [
    "as_flattened_list",
    "as_tuple",
    "at_most_one",
    "chain",
    "chunks",
    "convert_camel_to_snake",
    "cross_downstream",
    "exactly_one",
    "is_container",
    "merge_dicts",
    "parse_template_string",
    "partition",
    "prune_dict",
    "reduce_in_chunks",
    "render_template_as_native",
    "render_template_to_string",
    "validate_key",
]
