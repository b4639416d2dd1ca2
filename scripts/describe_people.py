from neurofuse.stages.describe import run
from neurofuse.stages.job import main

main(run)
