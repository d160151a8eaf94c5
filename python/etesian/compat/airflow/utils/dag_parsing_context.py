from etesian.runtime.context import AirflowParsingContext, get_parsing_context

__all__ = ["AirflowParsingContext", "get_parsing_context"]
