from etesian.operators.answers import (
    AnswerLog,
    InputResponse,
    answer_log_var,
    params_from_serialized,
    raise_for_error_event,
    validate_chosen_options,
    validate_defaults,
    validate_options,
    validate_params,
    validate_params_input,
)

__all__ = [
    "AnswerLog",
    "InputResponse",
    "answer_log_var",
    "params_from_serialized",
    "raise_for_error_event",
    "validate_chosen_options",
    "validate_defaults",
    "validate_options",
    "validate_params",
    "validate_params_input",
]
