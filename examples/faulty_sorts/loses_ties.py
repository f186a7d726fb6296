def quicksort(a):
    if len(a) <= 1:
        return a
    pivot = a[len(a) // 2]
    smaller = [x for x in a if x < pivot]
    larger = [x for x in a if x > pivot]
    return [*quicksort(smaller), pivot, *quicksort(larger)]
