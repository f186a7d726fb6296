def act(north, east, south, west, here):
    """Each cell is "empty", "can" or "wall". Returns an action."""
    if east != "can" and south != "can" and here == "can":
        return "pick_up"
    if east != "can" and south != "can" and west == "can":
        return "west"
    if east == "can" and west == "wall" and here == "can":
        return "pick_up"
    if north != "can" and east != "wall" and south == "can" and west != "wall" and here == "can":
        return "south"
    if north == "can" and east == "can" and here == "can":
        return "east"
    if north == "empty" and east == "can" and south != "can" and here == "empty":
        return "east"
    if north != "can" and south != "wall" and west == "wall" and here == "empty":
        return "south"
    if north != "wall" and east != "empty" and south == "can" and west != "empty" and here == "empty":
        return "south"
    if north == "wall" and south == "empty" and here == "empty":
        return "west"
    if east == "wall" and south != "can":
        return "north"
    if north == "can" and east == "empty" and south != "empty" and west != "can" and here == "empty":
        return "north"
    if north != "empty" and east == "empty" and south == "can" and west != "wall":
        return "south"
    if north != "empty" and east != "wall" and here == "can":
        return "pick_up"
    if north == "empty" and west == "empty" and here == "can":
        return "pick_up"
    if north != "wall" and east != "can" and south == "can" and west != "can":
        return "south"
    if north == "can" and south != "wall" and west == "empty":
        return "north"
    if north != "can" and east == "can" and west == "can":
        return "east"
    if east != "wall" and west == "can":
        return "west"
    if east == "empty" and west == "wall":
        return "east"
    if west == "wall":
        return "north"
    if north == "wall" and here == "can":
        return "south"
    if here == "can":
        return "pick_up"
    if north != "empty" and east == "can":
        return "east"
    if west == "can":
        return "south"
    if south == "empty":
        return "east"
    if south == "wall":
        return "north"
    if east == "can":
        return "south"
    return "west"
