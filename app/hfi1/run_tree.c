/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include <errno.h>
#include <ftw.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "run.h"

#define OPEN_DIRECTORIES 8

struct tree {
	char rdma[PATH_MAX / 2];
	char pci[PATH_MAX / 2];
};

static int
make_parents(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/')) != NULL;) {
		int result;

		*slash = '\0';
		result = access(path, F_OK) == 0 ? 0 : mkdir(path, 0755);
		*slash = '/';
		if (result < 0)
			return -errno;
	}
	return 0;
}

static int
make_file(const char *attribute, void *data)
{
	const struct tree *tree = data;
	size_t prefix = strlen(RUN_DEVICE_PREFIX);
	bool of_pci = strncmp(attribute, RUN_DEVICE_PREFIX, prefix) == 0;
	char path[PATH_MAX];
	int result;

	(void)snprintf(path, sizeof(path), "%s/%s", of_pci ? tree->pci : tree->rdma,
		       of_pci ? attribute + prefix : attribute);
	result = make_parents(path);
	return result == 0 && mknod(path, S_IFREG | 0444, 0) < 0 ? -errno : result;
}

static int
read_pci_address(struct hfi1_adapter *adapter, char address[32])
{
	char text[512] = "";
	ssize_t length =
		adapter->ops->read_attribute(adapter, "device/uevent", text, sizeof(text) - 1);
	const char *line = strstr(text, "PCI_SLOT_NAME=");

	if (length < 0)
		return (int)length;
	return line != NULL && sscanf(line, "PCI_SLOT_NAME=%31s", address) == 1 ? 0 : -EBADMSG;
}

static int
make_tree(const char *root, struct hfi1_adapter *adapter, const char *rdma_name)
{
	char address[32], link[PATH_MAX];
	struct tree tree;
	int result = read_pci_address(adapter, address);

	if (result < 0)
		return result;
	(void)snprintf(tree.rdma, sizeof(tree.rdma), "%s" RUN_TREE_CLASS "/%s", root, rdma_name);
	(void)snprintf(tree.pci, sizeof(tree.pci), "%s" RUN_TREE_PCI "/%s", root, address);
	result = hfi1_model_attributes(adapter, make_file, &tree);
	if (result < 0)
		return result;
	(void)snprintf(link, sizeof(link), "%s/device", tree.rdma);
	/* Absolute, or programs that follow links themselves would climb into the real sysfs. */
	return symlink(tree.pci, link) < 0 ? -errno : 0;
}

int
run_tree_make(const char *tree, struct hfi1_adapter *adapter, const char *rdma_name,
	      struct hfi1_error *error)
{
	int result;

	/* An earlier owner of the unit may have been killed. */
	run_tree_remove(tree);
	result = make_tree(tree, adapter, rdma_name);
	if (result < 0)
		return HFI1_FAIL(error, -result, "cannot make the adapter's sysfs tree in %s: %s",
				 tree, strerror(-result));
	return 0;
}

static int
remove_entry(const char *path, const struct stat *status, int type, struct FTW *position)
{
	(void)status, (void)type, (void)position;
	return remove(path);
}

void
run_tree_remove(const char *tree)
{
	(void)nftw(tree, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
}
