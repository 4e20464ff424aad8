#!/usr/bin/env python3
from cbirsite.cli import main

if __name__ == "__main__":
    main()
