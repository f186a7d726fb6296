def insertion_sort(a):
    result = [a[0]]
    for value in a[1:]:
        place = sum(other <= value for other in result)
        result.insert(place, value)
    return result
