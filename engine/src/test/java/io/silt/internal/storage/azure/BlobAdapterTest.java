package io.silt.internal.storage.azure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.RETURNS_DEEP_STUBS;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.verifyNoInteractions;
import static org.mockito.Mockito.when;

import com.azure.core.credential.TokenCredential;
import com.azure.core.http.rest.PagedIterable;
import com.azure.core.http.rest.PagedResponse;
import com.azure.core.http.rest.PagedResponseBase;
import com.azure.storage.blob.BlobContainerClient;
import com.azure.storage.blob.models.BlobErrorCode;
import com.azure.storage.blob.models.BlobItem;
import com.azure.storage.blob.models.BlobItemProperties;
import com.azure.storage.blob.models.BlobStorageException;
import io.silt.internal.storage.Listing;
import io.silt.internal.storage.Location;
import io.silt.internal.storage.StorageException;
import io.silt.internal.storage.StoredObject;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What Azure does and Azurite does not. */
class BlobAdapterTest {
    private final BlobContainerClient container = mock(BlobContainerClient.class, RETURNS_DEEP_STUBS);
    private final BlobStorage storage = new BlobStorage(container, "https://account.blob.core.windows.net/lake");

    @ParameterizedTest
    @CsvSource({
        "abfss://lake@acme.dfs.core.windows.net/a/b/, https://acme.blob.core.windows.net/lake/a/b",
        "abfss://lake@acme.dfs.core.windows.net, https://acme.blob.core.windows.net/lake/",
        "https://acme.dfs.core.windows.net/lake/a%20b+c, https://acme.blob.core.windows.net/lake/a b+c",
        "abfss://work@onelake.dfs.fabric.microsoft.com/x.Lakehouse/Tables, https://onelake.blob.fabric.microsoft.com/work/x.Lakehouse/Tables"
    })
    void resolvesAddressesWithoutSigningIn(String address, String resolved) {
        TokenCredential credential = mock(TokenCredential.class);
        assertThat(new BlobAccounts(null, () -> credential).locate(address)).hasToString(resolved);
        verifyNoInteractions(credential);
    }

    @Test
    void keepsSecretsOutOfErrors() {
        assertThatThrownBy(() -> new BlobAccounts("AccountKey=hunter2", () -> null)
                        .locate("https://acme.blob.core.windows.net/lake"))
                .hasMessage("AZURE_STORAGE_CONNECTION_STRING is not a storage connection string")
                .hasNoCause();
        assertThatThrownBy(() -> new BlobAccounts(null, () -> null)
                        .locate("https://acme.blob.core.windows.net/lake?sig=hunter2"))
                .hasMessageContaining("SAS token")
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void refusesAConnectionStringForAnotherAccount() {
        assertThatThrownBy(() -> new BlobAccounts("UseDevelopmentStorage=true", () -> null)
                        .locate("https://acme.blob.core.windows.net/lake"))
                .hasMessageContaining("not for https://acme.blob.core.windows.net");
    }

    @Test
    void leavesOutTheFoldersOfAHierarchicalNamespace() {
        BlobItemProperties properties = new BlobItemProperties()
                .setContentLength(0L)
                .setLastModified(OffsetDateTime.parse("2026-03-01T10:00:00Z"));
        List<BlobItem> blobs = List.of(
                new BlobItem().setName("t/sub").setProperties(properties).setMetadata(Map.of("hdi_isfolder", "true")),
                new BlobItem().setName("t/sub/b").setProperties(properties),
                new BlobItem().setName("t/sub-a").setProperties(properties));
        when(container.listBlobs(any(), any())).thenReturn(pages(marker -> page(blobs, "")));
        assertThat(new Location(storage, "t").list())
                .extracting(StoredObject::key)
                .containsExactly("t/sub-a", "t/sub/b");
    }

    private static PagedIterable<BlobItem> pages(Function<String, PagedResponse<BlobItem>> byMarker) {
        return new PagedIterable<>(() -> byMarker.apply("first"), byMarker);
    }

    private static PagedResponse<BlobItem> page(List<BlobItem> blobs, String next) {
        return new PagedResponseBase<>(null, 200, null, blobs, next, null);
    }

    @Test
    void aRefusedMarkerStartsAListingOverOnlyIfItWasStored() {
        BlobStorageException refused = failure(400, BlobErrorCode.INVALID_QUERY_PARAMETER_VALUE);
        when(container.listBlobs(any(), any())).thenReturn(pages(marker -> {
            if (marker.equals("first")) {
                return page(List.of(), "second");
            }
            throw refused;
        }));
        Listing listing = new Location(storage, "t").listing("").from("stale");
        assertThat(listing.next(10).next()).isEqualTo("second");
        assertThatThrownBy(() -> listing.next(10)).hasMessageContaining("Cannot go on with the listing of");
    }

    @Test
    void takesAFailedPreconditionForAConflictAndThrottlingForUnknown() {
        BlobStorageException precondition = failure(412, BlobErrorCode.CONDITION_NOT_MET);
        BlobStorageException throttled = failure(503, BlobErrorCode.SERVER_BUSY);
        when(container.getBlobClient("a").getBlockBlobClient().uploadWithResponse(any(), any(), any()))
                .thenThrow(precondition, throttled);
        assertThat(storage.createExclusive("a", new byte[1])).isFalse();
        assertThatThrownBy(() -> storage.createExclusive("a", new byte[1]))
                .isInstanceOf(StorageException.class)
                .hasMessageContaining("lake/a: 503 ServerBusy");
    }

    private static BlobStorageException failure(int status, BlobErrorCode code) {
        BlobStorageException failure = mock(BlobStorageException.class);
        when(failure.getStatusCode()).thenReturn(status);
        when(failure.getErrorCode()).thenReturn(code);
        return failure;
    }
}
