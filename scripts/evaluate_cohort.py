from neurofuse.stages.evaluate import run
from neurofuse.stages.job import main

main(run)
