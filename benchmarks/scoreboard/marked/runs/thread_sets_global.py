"""A function that was handed to a library sets a global."""

import threading

size = ()


def setup():
    global size
    size = (640, 480)


t = threading.Thread(target=setup)
t.start()
t.join()
width, height = size
