WORLD = {"height": 2, "steps": 10, "width": 3}


def act(north, east, south, west, here, memory=0):
    """Each cell is "empty", "can" or "wall". Returns an action and the next memory."""
    if memory == 0:
        if north == "wall" and east != "wall" and here == "empty":
            return "east", 1
        if east != "wall" and west != "wall" and here == "empty":
            return "west", 0
        if east != "wall" and south == "wall" and west != "wall":
            return "pick_up", 0
        if east != "wall" and west != "wall":
            return "stay", 1
        if west == "wall" and here == "empty":
            return "north", 0
        if south == "wall" and here == "empty":
            return "stay", 2
        if here == "empty":
            return "west", 0
        if south == "wall" and west == "wall":
            return "pick_up", 2
        if west == "wall":
            return "east", 2
        if south == "wall":
            return "west", 1
        return "pick_up", 1
    if memory == 1:
        if east != "wall" and south == "wall" and west != "wall" and here == "can":
            return "north", 2
        if east != "wall" and west != "wall" and here == "can":
            return "stay", 0
        if east != "wall" and south == "wall" and west != "wall":
            return "south", 0
        if east != "wall" and west != "wall":
            return "random", 0
        if south == "wall" and west == "wall" and here == "can":
            return "random", 1
        if west == "wall" and here == "can":
            return "random", 2
        if south == "wall" and here == "can":
            return "north", 0
        if here == "can":
            return "pick_up", 2
        if south == "wall" and west == "wall":
            return "stay", 1
        if west == "wall":
            return "stay", 0
        if south == "wall":
            return "east", 2
        return "west", 1
    if memory == 2:
        if east != "wall" and west != "wall" and here == "can":
            return "west", 2
        if east != "wall" and south == "wall" and west != "wall":
            return "east", 0
        if east != "wall" and west != "wall":
            return "random", 1
        if south == "wall" and west == "wall" and here == "can":
            return "south", 2
        if west == "wall" and here == "can":
            return "east", 2
        if south == "wall" and here == "can":
            return "random", 1
        if here == "can":
            return "west", 0
        if south == "wall" and west == "wall":
            return "stay", 2
        if west == "wall":
            return "west", 2
        if south == "wall":
            return "random", 0
        return "south", 0
