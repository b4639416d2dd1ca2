from neurofuse.stages.job import main
from neurofuse.stages.scale import run

main(run)
