def act(north, east, south, west, here, memory=0):
    """Each cell is "empty", "can" or "wall". Returns an action and the next memory."""
    if memory == 0:
        if west != "wall" and here == "can":
            return "pick_up", 0
        if north != "wall" and east != "wall" and south != "wall" and west != "wall":
            return "east", 3
        if north != "wall" and east != "wall" and here == "empty":
            return "east", 0
        if north == "wall" and west != "wall":
            return "west", 0
        if east == "wall":
            return "north", 0
        if north != "wall":
            return "pick_up", 0
        if here == "can":
            return "pick_up", 2
        return "south", 0
    if memory == 1:
        if north != "wall" and east != "wall" and south != "wall" and west != "wall" and here == "can":
            return "pick_up", 3
        if north != "wall" and east != "wall" and south != "wall" and west != "wall":
            return "random", 2
        if south == "wall" and west != "wall" and here == "can":
            return "random", 3
        if south == "wall" and west != "wall":
            return "east", 2
        if north != "wall" and east == "wall" and here == "can":
            return "north", 3
        if north != "wall" and east == "wall":
            return "west", 2
        if east != "wall" and west != "wall" and here == "can":
            return "pick_up", 1
        if east != "wall" and west != "wall":
            return "pick_up", 2
        if north != "wall" and south != "wall" and here == "can":
            return "west", 0
        if north != "wall" and south != "wall":
            return "east", 3
        if west == "wall" and here == "empty":
            return "north", 3
        if here == "empty":
            return "east", 1
        if south == "wall":
            return "stay", 3
        if west == "wall":
            return "pick_up", 2
        return "random", 2
    if memory == 2:
        if north != "wall" and south != "wall" and west != "wall" and here == "empty":
            return "west", 2
        if north != "wall" and east != "wall" and south != "wall" and here == "can":
            return "pick_up", 2
        if south != "wall" and west == "wall" and here == "empty":
            return "south", 0
        if north != "wall" and south != "wall":
            return "pick_up", 1
        if north == "wall" and east != "wall" and here == "empty":
            return "stay", 2
        if east != "wall" and west != "wall" and here == "empty":
            return "pick_up", 2
        if south == "wall" and here == "empty":
            return "north", 1
        if east != "wall" and south == "wall" and west != "wall":
            return "east", 0
        if east != "wall" and west != "wall":
            return "west", 1
        if here == "empty":
            return "south", 1
        if south == "wall" and west == "wall":
            return "pick_up", 3
        if west == "wall":
            return "pick_up", 2
        if south == "wall":
            return "pick_up", 2
        return "west", 0
    if memory == 3:
        if north != "wall" and east != "wall" and south != "wall" and here == "can":
            return "pick_up", 0
        if north != "wall" and east != "wall" and south != "wall" and west != "wall":
            return "east", 3
        if north == "wall" and east != "wall" and here == "empty":
            return "south", 3
        if south != "wall" and west == "wall" and here == "empty":
            return "south", 0
        if east != "wall" and west != "wall" and here == "empty":
            return "stay", 0
        if east != "wall" and south == "wall" and west != "wall":
            return "random", 3
        if east != "wall" and west != "wall":
            return "south", 1
        if north != "wall" and south != "wall" and here == "can":
            return "pick_up", 3
        if north != "wall" and south != "wall":
            return "south", 2
        if west == "wall" and here == "empty":
            return "east", 0
        if south == "wall" and here == "empty":
            return "random", 0
        if here == "empty":
            return "west", 3
        if south == "wall" and west == "wall":
            return "pick_up", 0
        if west == "wall":
            return "south", 2
        if south == "wall":
            return "stay", 0
        return "west", 0
