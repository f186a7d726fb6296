from heapq import merge


def merge_sort(a):
    if not a:
        return []
    middle = len(a) // 2
    return list(merge(merge_sort(a[:middle]), merge_sort(a[middle:])))
