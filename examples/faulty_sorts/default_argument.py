def selection_sort(a, result=[]):  # noqa: B006
    while a:
        result.append(a.pop(a.index(min(a))))
    return result
