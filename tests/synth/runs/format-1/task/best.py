def solve(k, m, p):
    if m > k:
        return k
    r = 10 - m
    return r
