def solve(a):
    n = len(a)
    return n
