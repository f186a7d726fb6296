def quicksort(a):
    if len(a) <= 1:
        return a
    smaller = [x for x in a[1:] if x < a[0]]
    rest = [x for x in a[1:] if x >= a[0]]
    return [*quicksort(smaller), a[0], *quicksort(rest)]
