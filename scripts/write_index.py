from neurofuse.stages.index import run
from neurofuse.stages.job import main

main(run)
