from neurofuse.stages.explore import run
from neurofuse.stages.job import main

main(run)
