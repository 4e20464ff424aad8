"""The figures of docs/matching.md, and the script that learns the codebook of keypoints."""
