def total(amounts: list[int]) -> int:
    result = 0
    for amount in amounts:
        result += amount
    return result


def to_csv(amounts: list[int]) -> str:
    if not amounts:
        return ""
    lines = [str(amount) for amount in amounts]
    return "\n".join(lines)
