"""Does any function do what a reference does, or what a specification says?"""
