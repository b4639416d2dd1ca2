from neurofuse.stages.job import main
from neurofuse.stages.preprocess import run

main(run)
