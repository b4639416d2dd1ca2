from neurofuse.stages.job import main
from neurofuse.stages.permute import run

main(run)
