WORLD = {"start": "corner"}


def act(north, east, south, west, here):
    """Each cell is "empty", "can" or "wall". Returns an action."""
    if north != "can" and west != "can" and here == "can":
        return "pick_up"
    if north != "can" and east == "can" and here == "empty":
        return "east"
    if north != "can" and south == "can" and west != "wall" and here == "empty":
        return "south"
    if east != "can" and south == "wall" and here == "can":
        return "pick_up"
    if north == "wall" and here == "can":
        return "pick_up"
    if north == "can" and east == "empty" and west != "wall" and here == "empty":
        return "north"
    if south != "wall" and west == "wall" and here == "can":
        return "pick_up"
    if north == "can" and east == "can" and south != "wall" and here == "can":
        return "north"
    if north == "can" and east == "wall" and south != "wall" and here == "empty":
        return "west"
    if north == "can" and east != "can" and south != "can" and here == "empty":
        return "north"
    if north != "empty" and east != "wall" and south == "empty" and west != "can" and here == "empty":
        return "east"
    if north == "wall" and south == "empty":
        return "south"
    if east != "empty" and south == "wall" and west != "can" and here == "empty":
        return "west"
    if south != "can" and west == "wall":
        return "north"
    if east == "empty" and west == "empty" and here == "can":
        return "north"
    if east == "empty" and south == "empty" and here == "can":
        return "pick_up"
    if north == "can" and east != "can" and west == "can":
        return "north"
    if east == "wall" and here == "can":
        return "pick_up"
    if south != "wall" and here == "can":
        return "west"
    if east == "wall" and west == "can":
        return "west"
    if north == "can" and here == "can":
        return "east"
    if south == "can" and west != "wall":
        return "stay"
    if east == "can" and south != "wall":
        return "east"
    if north != "wall" and west == "wall":
        return "south"
    if here == "can":
        return "pick_up"
    if west == "wall":
        return "east"
    if east == "can":
        return "north"
    if east == "wall":
        return "south"
    if south == "empty" and west == "empty":
        return "west"
    if west == "empty":
        return "north"
    if south == "empty":
        return "north"
    return "west"
