#!/usr/bin/env python
from stormwater.cli import main

if __name__ == "__main__":
    main()
