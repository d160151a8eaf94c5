def add(value: str, amount: int) -> int:
    return int(value) + amount
