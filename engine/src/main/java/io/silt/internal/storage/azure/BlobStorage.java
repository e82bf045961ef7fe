package io.silt.internal.storage.azure;

import com.azure.core.http.rest.PagedIterable;
import com.azure.core.http.rest.PagedResponse;
import com.azure.core.util.BinaryData;
import com.azure.core.util.Context;
import com.azure.storage.blob.BlobClient;
import com.azure.storage.blob.BlobContainerClient;
import com.azure.storage.blob.models.BlobErrorCode;
import com.azure.storage.blob.models.BlobItem;
import com.azure.storage.blob.models.BlobListDetails;
import com.azure.storage.blob.models.BlobRange;
import com.azure.storage.blob.models.BlobRequestConditions;
import com.azure.storage.blob.models.BlobStorageException;
import com.azure.storage.blob.models.ListBlobsOptions;
import com.azure.storage.blob.options.BlockBlobSimpleUploadOptions;
import com.azure.storage.blob.specialized.BlobLeaseClient;
import com.azure.storage.blob.specialized.BlobLeaseClientBuilder;
import io.silt.internal.storage.Lease;
import io.silt.internal.storage.Listing;
import io.silt.internal.storage.Storage;
import io.silt.internal.storage.StorageException;
import io.silt.internal.storage.StoredObject;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Storage in one Blob container, which is created on the first write if it is missing. */
final class BlobStorage implements Storage {
    private static final long FIRST_READ_BYTES = 4 << 20;
    private static final long SINGLE_REQUEST_BYTES = 32 << 20;
    private static final int LARGEST_PAGE = 5000;

    private final BlobContainerClient container;
    private final String url;

    BlobStorage(BlobContainerClient container, String url) {
        this.container = container;
        this.url = url;
    }

    @Override
    public String uri(String key) {
        return url + "/" + key;
    }

    @Override
    public Optional<InputStream> open(String key) {
        return ifPresent("read", key, () -> download(container.getBlobClient(key)));
    }

    // The SDK's stream asks for the size first, which doubles the requests for a small blob.
    private static InputStream download(BlobClient blob) {
        ByteArrayOutputStream start = new ByteArrayOutputStream();
        String version;
        try {
            version = blob.downloadStreamWithResponse(
                            start, new BlobRange(0, FIRST_READ_BYTES), null, null, false, null, Context.NONE)
                    .getDeserializedHeaders()
                    .getETag();
        } catch (BlobStorageException e) {
            if (is(e, BlobErrorCode.INVALID_RANGE)) {
                return InputStream.nullInputStream();
            }
            throw e;
        }
        if (start.size() < FIRST_READ_BYTES) {
            return new ByteArrayInputStream(start.toByteArray());
        }
        // From the last byte read, since a range past the end is refused.
        InputStream rest = blob.openInputStream(
                new BlobRange(FIRST_READ_BYTES - 1), new BlobRequestConditions().setIfMatch(version));
        return new SequenceInputStream(new ByteArrayInputStream(start.toByteArray(), 0, start.size() - 1), rest);
    }

    @Override
    public Optional<StoredObject> stat(String key) {
        return ifPresent("look up", key, () -> container.getBlobClient(key).getProperties())
                .filter(blob -> !isFolder(blob.getMetadata()))
                .map(blob -> new StoredObject(
                        key, blob.getBlobSize(), blob.getLastModified().toInstant()));
    }

    @Override
    public void write(String key, byte[] content) {
        put(key, blob -> blob.getBlockBlobClient().upload(BinaryData.fromBytes(content), true));
    }

    @Override
    public void upload(String key, Path file) {
        put(key, blob -> {
            if (file.toFile().length() <= SINGLE_REQUEST_BYTES) {
                blob.getBlockBlobClient().upload(BinaryData.fromFile(file), true);
            } else {
                blob.uploadFromFile(file.toString(), true);
            }
        });
    }

    @Override
    public boolean createExclusive(String key, byte[] content) {
        BlockBlobSimpleUploadOptions options = new BlockBlobSimpleUploadOptions(BinaryData.fromBytes(content))
                .setRequestConditions(new BlobRequestConditions().setIfNoneMatch("*"));
        try {
            put(key, blob -> blob.getBlockBlobClient().uploadWithResponse(options, null, Context.NONE));
            return true;
        } catch (StorageException e) {
            if (is(
                    e.getCause(),
                    BlobErrorCode.BLOB_ALREADY_EXISTS,
                    BlobErrorCode.CONDITION_NOT_MET,
                    BlobErrorCode.LEASE_ID_MISSING)) {
                return false;
            }
            throw e;
        }
    }

    private void put(String key, Consumer<BlobClient> request) {
        try {
            try {
                request.accept(container.getBlobClient(key));
            } catch (BlobStorageException e) {
                if (!is(e, BlobErrorCode.CONTAINER_NOT_FOUND)) {
                    throw e;
                }
                container.createIfNotExists();
                request.accept(container.getBlobClient(key));
            }
        } catch (RuntimeException e) {
            throw failure("write", key, e);
        }
    }

    @Override
    public Listing.Page list(Listing.Scope scope, @Nullable String cursor, int limit) {
        try {
            return ifPresent("list", scope.folder(), () -> page(scope, cursor, Math.min(limit, LARGEST_PAGE)))
                    .orElse(Listing.Page.EMPTY);
        } catch (StorageException e) {
            if (cursor != null && e.getCause() instanceof BlobStorageException blob && blob.getStatusCode() == 400) {
                throw new Listing.CursorRefused(uri(scope.folder()), e);
            }
            throw e;
        }
    }

    // The cursor is the service's own marker. Its startFrom is ignored by Azurite, and has given nothing on OneLake.
    private Listing.Page page(Listing.Scope scope, @Nullable String marker, int limit) {
        ListBlobsOptions options = new ListBlobsOptions()
                .setPrefix(scope.prefix())
                .setMaxResultsPerPage(limit)
                .setDetails(new BlobListDetails().setRetrieveMetadata(true));
        PagedIterable<BlobItem> all =
                scope.deep() ? container.listBlobs(options, null) : container.listBlobsByHierarchy("/", options, null);
        PagedResponse<BlobItem> page = (marker == null ? all.iterableByPage() : all.iterableByPage(marker))
                .iterator()
                .next();
        List<StoredObject> objects = new ArrayList<>();
        List<String> folders = new ArrayList<>();
        for (BlobItem blob : page.getValue()) {
            if (Boolean.TRUE.equals(blob.isPrefix())) {
                folders.add(blob.getName().substring(0, blob.getName().length() - 1));
            } else if (!isFolder(blob.getMetadata())) {
                objects.add(describe(blob));
            }
        }
        String next = page.getContinuationToken();
        return new Listing.Page(objects, folders, next == null || next.isEmpty() ? null : next);
    }

    @Override
    public void delete(String key) {
        ifPresent("delete", key, () -> container.getBlobClient(key).deleteIfExists());
    }

    @Override
    public Optional<Lease> tryLease(String key) {
        // A chosen id makes a repeated request succeed, where a lost reply would otherwise lock us out.
        BlobLeaseClient client = new BlobLeaseClientBuilder()
                .blobClient(container.getBlobClient(key))
                .leaseId(UUID.randomUUID().toString())
                .buildClient();
        try {
            return ifPresent("lease", key, () -> BlobLease.acquire(client)).or(() -> {
                createExclusive(key, new byte[0]);
                return ifPresent("lease", key, () -> BlobLease.acquire(client));
            });
        } catch (StorageException e) {
            if (is(e.getCause(), BlobErrorCode.LEASE_ALREADY_PRESENT)) {
                return Optional.empty();
            }
            throw e;
        }
    }

    private <T> Optional<T> ifPresent(String verb, String key, Supplier<T> request) {
        try {
            return Optional.of(request.get());
        } catch (RuntimeException e) {
            if (is(e, BlobErrorCode.BLOB_NOT_FOUND, BlobErrorCode.CONTAINER_NOT_FOUND)
                    || (e instanceof BlobStorageException blob && blob.getStatusCode() == 404)) {
                return Optional.empty();
            }
            throw failure(verb, key, e);
        }
    }

    private static boolean is(@Nullable Throwable failure, BlobErrorCode... codes) {
        return failure instanceof BlobStorageException blob
                && Arrays.asList(codes).contains(blob.getErrorCode());
    }

    // With a hierarchical namespace, folders are listed as empty blobs.
    private static boolean isFolder(@Nullable Map<String, String> metadata) {
        return metadata != null && "true".equalsIgnoreCase(metadata.get("hdi_isfolder"));
    }

    private static StoredObject describe(BlobItem blob) {
        return new StoredObject(
                blob.getName(),
                blob.getProperties().getContentLength(),
                blob.getProperties().getLastModified().toInstant());
    }

    private StorageException failure(String verb, String key, RuntimeException cause) {
        String reason = String.valueOf(cause.getMessage());
        if (cause instanceof BlobStorageException blob) {
            reason = blob.getStatusCode() + " " + blob.getErrorCode()
                    + (blob.getStatusCode() == 403
                            ? ". Check the credentials; an identity needs the role Storage Blob Data Contributor."
                            : "");
        }
        return new StorageException("Cannot %s %s: %s".formatted(verb, uri(key), reason), cause);
    }
}
