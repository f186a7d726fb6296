def act(north, east, south, west, here):
    """Each cell is "empty", "can" or "wall". Returns an action."""
    if north != "can" and east != "can" and here == "can":
        return "pick_up"
    if north != "can" and east != "can" and south == "can":
        return "south"
    if north == "empty" and east == "can" and south != "wall" and west != "can":
        return "east"
    if north == "can" and south == "wall" and west != "wall" and here == "can":
        return "pick_up"
    if north == "can" and west == "can" and here == "can":
        return "north"
    if north == "can" and east != "can" and west == "empty" and here == "empty":
        return "north"
    if north != "wall" and south == "empty" and west == "can" and here == "empty":
        return "west"
    if north != "wall" and east == "can" and south != "wall" and here == "can":
        return "east"
    if south == "empty" and here == "can":
        return "pick_up"
    if east == "can" and south != "can" and west == "empty":
        return "east"
    if north != "can" and south != "wall" and west == "wall":
        return "south"
    if north != "can" and here == "can":
        return "pick_up"
    if north != "can" and east != "wall" and south != "empty" and west != "can":
        return "east"
    if north != "wall" and east != "empty" and south == "can" and west != "wall" and here == "empty":
        return "south"
    if east == "can" and south != "wall":
        return "east"
    if east != "empty" and south != "empty" and west != "can":
        return "north"
    if north == "empty" and east != "empty":
        return "west"
    if north != "wall" and south != "wall" and west != "wall":
        return "north"
    if north != "empty" and east == "empty" and west != "wall":
        return "west"
    if south != "wall" and west != "empty" and here == "empty":
        return "south"
    if here == "can":
        return "pick_up"
    if east == "wall":
        return "west"
    if north == "can":
        return "east"
    return "north"
