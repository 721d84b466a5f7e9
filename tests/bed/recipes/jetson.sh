echo "$TEGRA_RELEASE" >/etc/nv_tegra_release
groupadd --force --system video
groupadd --force --system render
