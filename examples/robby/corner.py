WORLD = {"start": "corner"}


def act(north, east, south, west, here):
    """Each cell is "empty", "can" or "wall". Returns an action."""
    if south != "can" and west == "empty" and here == "can":
        return "pick_up"
    if north != "can" and west == "wall" and here == "can":
        return "pick_up"
    if north == "can" and south != "wall" and west != "can" and here == "empty":
        return "north"
    if north == "empty" and east == "can" and west == "can":
        return "west"
    if north != "can" and east == "empty" and west == "can" and here == "empty":
        return "west"
    if north == "can" and east == "wall" and here == "can":
        return "pick_up"
    if north == "can" and east == "wall":
        return "north"
    if north == "empty" and east == "can" and south != "can":
        return "east"
    if east == "empty" and south == "can" and west != "can" and here == "empty":
        return "south"
    if north == "can" and south != "wall" and west == "can" and here == "can":
        return "west"
    if north != "wall" and east == "empty" and south != "can" and here == "can":
        return "pick_up"
    if west == "wall" and here == "can":
        return "north"
    if north == "wall" and east != "wall" and south == "can" and here == "can":
        return "pick_up"
    if east != "empty" and south == "empty" and here == "can":
        return "pick_up"
    if north == "wall" and east != "can" and south == "empty" and west != "wall":
        return "west"
    if north != "empty" and east == "can" and west == "wall":
        return "east"
    if north == "can" and west != "can" and here == "empty":
        return "north"
    if north == "empty" and east == "wall" and west == "empty" and here == "empty":
        return "north"
    if east != "wall" and south != "empty" and west == "empty" and here == "empty":
        return "east"
    if east == "can" and west != "can":
        return "south"
    if north != "can" and west == "empty" and here == "can":
        return "pick_up"
    if east == "empty" and west == "empty":
        return "south"
    if north == "can" and south == "empty":
        return "north"
    if east == "wall" and south == "can" and here == "can":
        return "stay"
    if north == "can" and south == "wall" and here == "empty":
        return "west"
    if east == "empty" and south != "empty" and here == "empty":
        return "north"
    if north != "can" and east != "wall" and south == "can":
        return "west"
    if east == "can" and here == "empty":
        return "east"
    if west == "empty":
        return "west"
    if east == "can":
        return "pick_up"
    if here == "can":
        return "east"
    if south == "wall":
        return "pick_up"
    if south == "empty" and west == "can":
        return "west"
    if north == "empty" and west == "can":
        return "south"
    if west == "can":
        return "stay"
    if north == "empty":
        return "east"
    return "south"
