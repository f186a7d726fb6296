def sort(a):
    i = 0
    j = 0
    a[i], a[j] = a[j], a[i]
    return a
