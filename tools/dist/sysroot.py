"""Installs conda-forge's copy of glibc 2.28 for this processor. Usage: sysroot.py FOLDER"""

import asyncio
import os
import sys

import rattler


async def install(folder: str) -> None:
    packages = await rattler.solve(
        ["conda-forge"],
        [f"sysroot_{rattler.Platform.current()}=2.28"],
        platforms=["noarch"],
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(packages, folder, show_progress=False)


asyncio.run(install(sys.argv[1]))
os._exit(0)  # Rattler's threads can crash an interpreter that shuts down.
