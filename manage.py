#!/usr/bin/env python
from hall_console.cli import main

if __name__ == "__main__":
    main()
