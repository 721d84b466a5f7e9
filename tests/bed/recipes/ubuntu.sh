pose_as_ubuntu "$RELEASE" "$CODENAME"
